// A module with no requirements, so that it can be shared by two whose own clash.
module github.com/turnout-go/turnout/integration/bench/trial

go 1.26.0
