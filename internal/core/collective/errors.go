package collective

import "errors"

// Packages lapack and sparse export these as the same values, so that one errors.Is serves for either solver.
var (
	ErrNotFinite    = errors.New("NaN or infinite")
	ErrNotConverged = errors.New("did not converge")
)
