package cli

import "flag"

// These flags belong to several commands. Defining each once keeps its name, its words and its place in the help alike.

// AddOutput defines --output, for a command whose result is one table, and --raw_cells.
func (c *Command) AddOutput(path *string, rawCells *bool) {
	flag.StringVar(path, "output", "", "`PATH`: the result, in the format of its extension (default: CSV on standard output)")
	c.First("output")
	c.AddRawCells(rawCells)
}

// AddRawCells defines --raw_cells.
func (c *Command) AddRawCells(raw *bool) {
	flag.BoolVar(raw, "raw_cells", false, "put no apostrophe before CSV cells that a spreadsheet would run as formulas")
	c.Lesser("raw_cells")
}

// AddPlaces defines --places.
func (c *Command) AddPlaces(places *bool) {
	flag.BoolVar(places, "places", false, "add each record's file and number to the result")
	c.Lesser("places")
}

// AddExplain defines --explain, whose summary goes to standard output.
func (c *Command) AddExplain(explain *bool) {
	flag.BoolVar(explain, "explain", false, "print the plan and its forecast, and run nothing")
	c.explain = explain
}

// AddMaxMemory defines --max_memory.
func (c *Command) AddMaxMemory(bytes *int64) {
	SizeVar(bytes, "max_memory", "`SIZE`: the memory that a local job must be forecast to fit (default: the machine's or container's)")
	c.Lesser("max_memory")
}

// AddWorkDir defines --work_dir. The help says that it is otherwise at the given place.
func (c *Command) AddWorkDir(folder *string, otherwise string) {
	flag.StringVar(folder, "work_dir", "", "`FOLDER`: where files are staged; every worker must reach it (default: "+otherwise+")")
	c.Lesser("work_dir")
}

// AddBlockBy defines --block_by and its twin. The function that it returns gives, once the flags are parsed, the columns
// of --against.
func (c *Command) AddBlockBy(columns *[]string) (against func() []string) {
	return c.addTwinColumns(columns, "block_by", "compare only records that are equal in `COLUMNS`")
}

func (c *Command) addTwinColumns(columns *[]string, name, usage string) (against func() []string) {
	var twin []string
	flag.Var(list{columns, true}, name, usage)
	flag.Var(list{&twin, true}, twinPrefix+name, twinUsage(usage))
	c.First(name)
	c.Lesser(twinPrefix + name)
	return func() []string { return twinOr(name, twin, *columns) }
}
