package records

import (
	"context"
	"errors"
)

var errPending = errors.New("only plain lines can be read")

func (s *Source) settleParquet(context.Context, int) (finding, error)           { return finding{}, errPending }
func (s *Source) readRowGroup(context.Context, Split, func(*Chunk) error) error { return errPending }
func (c *Chunk) parseColumns(*Batch) error                                      { return errPending }
