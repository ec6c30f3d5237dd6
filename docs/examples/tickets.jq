# Turns `replcheck diff --format json` into one request a line for a tracker.
# The fingerprint is the ticket's external key. An unknown finding makes no request, so its ticket stays open.
def body:
  [ .detail,
    (.evidence | to_entries | map("\(.key): \(.value)") | join("\n")),
    "Fix: \(.fix.summary)",
    .fix.sql // empty,
    (.fix.caution // empty | "Caution: \(.)")
  ] | join("\n\n");

(.new[] | {action: "create", key: .fingerprint, title, priority: .severity, labels: ["replcheck", .check], body: body}),
(.unchanged[] | select(.previous_severity) | {action: "update", key: .fingerprint, priority: .severity}),
(.resolved[] | {action: "close", key: .fingerprint})
