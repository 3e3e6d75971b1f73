package join

import "iter"

// A Mapper feeds a worker's Map a window of values at a time, so that the routes stay in cache whatever the fan-out.
type Mapper struct {
	window Window
	routes Routes
	size   int
}

// A Window is the run of values that begins at index First.
type Window struct {
	Values
	First int
}

// Routes yields each window of values with its routes. The width is that of the scheme's [Layout].
func (m *Mapper) Routes(w Worker, width int, values *Values) iter.Seq2[*Window, *Routes] {
	const hopsPerWindow, largestWindow = 8192, 2048
	return func(yield func(*Window, *Routes) bool) {
		for first, n := 0, values.Len(); first < n; {
			end := min(first+max(m.size, 1), n)
			values.Window(first, end, &m.window.Values)
			m.window.First = first
			m.routes.Reset(width)
			w.Map(&m.window.Values, &m.routes)
			if !yield(&m.window, &m.routes) {
				return
			}
			m.size = min(hopsPerWindow*(end-first)/max(len(m.routes.Hops), 1), 8*max(m.size, 1), largestWindow)
			first = end
		}
	}
}
