package collect

func readSchema(*scope)    {}
func readPlanCache(*scope) {}
