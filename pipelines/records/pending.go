package records

import (
	"context"
	"errors"
)

var errPending = errors.New("only plain lines can be read")

func (o *Options) delimiter() (byte, error)                                     { return 0, nil }
func (o *Options) settleCSV(*File, head) (finding, error)                       { return finding{}, errPending }
func (o *Options) settleJSON(*File, head) (finding, error)                      { return finding{}, errPending }
func (s *Source) settleParquet(context.Context, int) (finding, error)           { return finding{}, errPending }
func (s *Source) checkKeysExist(context.Context, []finding) error               { return nil }
func (s *Source) readRowGroup(context.Context, Split, func(*Chunk) error) error { return errPending }
func (c *Chunk) parseRow(*Batch, []byte) error                                  { return errPending }
func (c *Chunk) parseColumns(*Batch) error                                      { return errPending }
func startsWithObject([]byte) bool                                              { return false }
func frameRows(*Chunk, bool) (int, error)                                       { return 0, errPending }
func newJSONFramer() framer                                                     { return frameRows }

type objectParser struct{}

func newObjectParser(*File) *objectParser        { return nil }
func (*objectParser) parse(*Batch, []byte) error { return errPending }
