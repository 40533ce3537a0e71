package index

// Own is the indices that a rank holds of an array, worked out once.
type Own struct {
	Rank, Size int
	Sets       [MaxAxes]Set
	Len, First [MaxAxes]int
}
