package attach

import (
	"context"
	"errors"
)

// ErrPassword matches the error for a locked PDF whose password is missing or wrong.
var ErrPassword = errors.New("the PDF is locked")

// Page is the image of a PDF's page, counted from 1.
func (f *File) Page(ctx context.Context, page int, s Spec) (Rendition, error) {
	return Rendition{}, errors.ErrUnsupported
}

// PageText is the text of a PDF's page.
func (f *File) PageText(ctx context.Context, page int) (string, error) {
	return "", errors.ErrUnsupported
}

// Select is a PDF of only the given pages.
func (f *File) Select(ctx context.Context, pages []int) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
