package records

import "context"

// ListFiles returns the files that [Resolve] would read, and those that it would skip, without opening any. It is for jobs
// that resolve each file by itself.
func ListFiles(ctx context.Context, o Options) (files []File, skipped []string, err error) {
	s := &Source{Options: o}
	err = s.list(ctx)
	return s.Files, s.Skipped, err
}

// Column returns the index of the column with a name or a position from 1, or an error that lists the columns.
func (f *File) Column(name string) (int, error) { return f.requireColumn(name) }
