// Package collective is the frame of every collective operation: a vote on its operands and
// arguments, then steps that fail on all ranks or none, with temporaries that last until it ends.
//
// An operation says what it was given, and runs:
//
//	o := collective.Begin("sparse.Matrix.Apply", a.team) // or nil, for the first operand's team
//	o.On("matrix", a.number, a).Writes("y", y).Reads("x", x).With("tolerance %g", tolerance)
//	o.Options(option.Apply(&settings, takes, options)).Context(ctx).Refuse(mistake)
//	return o.Run(func() {
//		in := collective.Fetch(o, x, columns, collective.Dense)
//		o.Share(errorOfThisRank)
//		collective.Require(sameOnAllRanks, "the message")
//	})
//
// A package that keeps more for an operation embeds an [Operation] in its own type, and sets
// Name and Team; the functions here take that type too. Up to four operands then cost no allocation.
//
// Work stops by [Check], [Must], [Require] or [Operation.Share], on all ranks together. The
// error begins with the operation's name, and temporaries are released on every path.
// [Operation.Run] holds the team, so its work uses the team's own communicator and mover, and
// calls a user's GLOBAL code through [Operation.Yield]. [Operation.Compose] is for work that
// consists of other public operations.
package collective
