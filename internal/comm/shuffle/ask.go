package shuffle

// An Asker fetches values from any addresses.
type Asker[T any] struct {
	questions *Exchange[question]
	answers   *Exchange[answer[T]]
	pending   Records[answer[T]]
}

type question struct{ rank, ticket uint32 }

type answer[T any] struct {
	value  T
	ticket uint32
}

// NewAsker returns an asker. Not collective.
func NewAsker[T any](r *Router) *Asker[T] {
	return &Asker[T]{questions: New[question](r), answers: New[answer[T]](r)}
}

// Ask has lookup find a position's value on the rank of each record's address. It then
// calls take here with the record's own value, as a ticket, and what was found. Collective.
func (a *Asker[T]) Ask(r Records[uint32], lookup func(position uint32) T, take func(ticket uint32, value T)) {
	rank := uint32(a.questions.comm.Rank())
	a.pending.Resize(0)
	a.questions.Run(r.Len(), func(out Records[question], lo int) int {
		for i := range out.Values {
			out.Values[i] = question{rank, r.Values[lo+i]}
		}
		return copy(out.To, r.To[lo:])
	}, func(in Records[question]) {
		for i, q := range in.Values {
			a.pending.Add(a.questions.Address(int(q.rank), 0), answer[T]{lookup(in.To[i]), q.ticket})
		}
	})
	a.answers.Send(a.pending, func(in Records[answer[T]]) {
		for _, found := range in.Values {
			take(found.ticket, found.value)
		}
	})
}
