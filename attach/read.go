package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"gander/attach/internal/office"
	"gander/attach/internal/picture"
)

// The limits on an attachment. Each is checked before the work it guards.
const (
	MaxFileSize = 200_000_000        // bytes
	MaxPixels   = picture.MaxPixels  // width times height of an image
	MaxPages    = 2000               // of a PDF
	MaxUnzipped = office.MaxUnzipped // bytes in a docx or xlsx file, apart from its pictures
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MB. Attach a smaller file, or a part of it", MaxFileSize/1_000_000)

// Read returns the content of a regular file. Folders, devices, pipes and
// files past [MaxFileSize] are refused without reading or blocking.
func Read(path string) ([]byte, error) {
	data, err := readRegular(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = reworded{"no such file. Check the path", err}
	case errors.Is(err, fs.ErrPermission):
		err = reworded{"no permission to read it. Change its permissions, or attach a copy", err}
	}
	return data, named(baseName(path), err)
}

func readRegular(path string) ([]byte, error) {
	// Merely opening some devices has effects, so look first.
	if _, err := regularSize(os.Stat(path)); err != nil {
		return nil, err
	}
	// The path may have become a pipe since, whose opening would block.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := regularSize(f.Stat())
	if err != nil {
		return nil, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, MaxFileSize+1)); err != nil {
		return nil, err
	}
	if buf.Len() > MaxFileSize {
		return nil, errTooLarge
	}
	return buf.Bytes(), nil
}

func regularSize(stat fs.FileInfo, err error) (int64, error) {
	switch {
	case err != nil:
		return 0, err
	case stat.IsDir():
		return 0, errors.New("a folder, not a file. Attach the files inside it")
	case !stat.Mode().IsRegular():
		return 0, errors.New("a device, pipe or socket, not a file. Save its content to a file and attach that")
	case stat.Size() > MaxFileSize:
		return 0, errTooLarge
	}
	return stat.Size(), nil
}

// ReadAll reads piped or downloaded bytes, and gives up past [MaxFileSize].
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the input is %w", errTooLarge)
	}
	return data, nil
}

// reworded gives an error words for users, and still matches its cause.
type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }
