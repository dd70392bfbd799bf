package engine

import "slices"

// A savepoint holds what a step overwrites in a state, so that a step that
// fails late, in a reducer or an edge, can be taken back. That spares every
// other step a copy of the state.
type savepoint struct {
	state  *threadState
	step   int
	input  string
	caught []Failure
	fields []savedField // in the order written
}

type savedField struct {
	name         string
	value, added any
}

func (s *savepoint) reset(f *threadState) {
	*s = savepoint{state: f, step: f.step, input: f.input, caught: f.caught, fields: s.fields[:0]}
}

func (s *savepoint) save(field string) {
	s.fields = append(s.fields, savedField{field, s.state.values[field], s.state.added[field]})
}

// original returns what a saved field held at the savepoint.
func (s *savepoint) original(field string) any {
	return s.fields[slices.IndexFunc(s.fields, func(f savedField) bool { return f.name == field })].value
}

// restore takes the state back. visited are the nodes that it has counted since.
func (s *savepoint) restore(visited []NodeRun) {
	f := s.state
	f.step, f.input, f.caught = s.step, s.input, s.caught
	for _, saved := range slices.Backward(s.fields) {
		f.values[saved.name], f.added[saved.name] = saved.value, saved.added
	}
	f.countVisits(visited, -1)
}
