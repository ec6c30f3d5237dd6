package facts

// DroppedLiteral stands in a cached statement where a literal of any type was taken
// out, since it could be a row's value. It is no state constant, and no fix may quote it.
const DroppedLiteral = "'?'"
