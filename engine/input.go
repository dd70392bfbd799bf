package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// An Input is a message, or values for the state, or both.
type Input struct {
	Target // with no Thread, a new one is made
	Edits
	Message string
	Attach  []value.File   // the files of Message, or of the one answer in Answers; from [Uploads.AddFile]
	Vars    map[string]any // in place of the graph's, for a new run or one that goes on from At

	// Turn and PreviousTurn are for a client that keeps the conversation itself,
	// and starts a thread for each message. They stand for the ids of a new run
	// and of the one before it, so that a flow can undo what that one stored.
	Turn, PreviousTurn string

	// Queued says that the input has waited for an earlier run, so its message
	// is no answer to what that run asked.
	Queued bool
	// Continue goes on with the open run as [Runner.Resume] does, with the
	// edits and Answers, in place of starting one.
	Continue bool
	Answers  map[string]string
	// Claims are values for the vars of those names, in the flow and in every subflow that is given none. A new run keeps them.
	Claims map[string]any
}

// Check reports what Start would refuse in a request without looking at its thread.
func (g *Graph) Check(input Input, options Options) error {
	in, err := g.checkInput(input)
	if err == nil {
		_, err = g.linked.resolve(options.PauseBefore)
		err = cmp.Or(err, g.checkFixed(in.vars), g.checkBudget(options.Budget))
	}
	if err = cmp.Or(err, Target{User: input.User}.Check()); err != nil {
		return refuse(err)
	}
	return nil
}

// An incoming is a checked Input.
type incoming struct {
	writes  []write
	text    string // of the user's latest message, if hasText
	hasText bool
	files   []value.File // of that message

	vars, claims map[string]any

	turn, previousTurn string

	// seen holds the questions that were open on arrival, if the thread was busy
	// then. A message is no answer to a question that its sender never saw.
	seen    []Question
	wasBusy bool
}

func (g *Graph) checkInput(input Input) (*incoming, error) {
	p, err := g.link()
	if err != nil {
		return nil, err
	}
	in := &incoming{claims: input.Claims, text: input.Message, files: input.Attach, hasText: input.Message != "" || len(input.Attach) > 0 && !input.Continue, wasBusy: input.Queued, turn: input.Turn, previousTurn: input.PreviousTurn}
	if in.vars, err = p.checkVars(p.withClaims(input.Vars, input.Claims)); err != nil {
		return nil, err
	}
	if in.writes, err = p.checkEdits(input.Edits); err != nil {
		return nil, err
	}
	if in.hasText {
		if err := p.addMessage(in); err != nil {
			return nil, err
		}
	} else if w, at := lastUserMessage(in.writes, p.Conversation); w != nil {
		message := w.value.([]edit)[at].message
		in.text, in.files, in.hasText = message.Content, message.Files, true
	}
	if input.Thread != "" {
		return in, nil
	}
	writes, err := p.startingWrites(in)
	if err == nil {
		_, err = p.adjust(newThreadState(), writes, true, time.Time{})
	}
	return in, err
}

func (p *program) addMessage(in *incoming) error {
	message, err := value.ToMessage(value.Message{Role: value.RoleUser, Content: in.text, Files: in.files})
	if err != nil {
		return fmt.Errorf("the message: %w", err)
	}
	if p.Conversation == "" {
		return nil
	}
	w, err := p.checkWrite(p.Conversation, []value.Message{message}, false)
	in.writes = append(in.writes, w)
	return err
}

// startingWrites returns the writes of an input that begins a run. In a flow with
// no conversation, the message's files go to the only field that can take them.
func (p *program) startingWrites(in *incoming) ([]write, error) {
	if p.Conversation != "" || len(in.files) == 0 {
		return in.writes, nil
	}
	field, err := p.onlyFileField()
	if err != nil {
		return nil, err
	}
	v := any(value.FileList(in.files))
	if field.Type.File {
		if v = in.files[0]; len(in.files) > 1 {
			return nil, fmt.Errorf("the message has %d files, and state.%s takes one", len(in.files), field.Name)
		}
	}
	w, err := p.checkWrite(field.Name, v, false)
	return append(slices.Clip(in.writes), w), err
}

func (p *program) onlyFileField() (only *Field, err error) {
	for i := range p.Fields {
		switch f := &p.Fields[i]; {
		case !f.Type.IsFiles():
		case only != nil:
			return nil, fmt.Errorf("the message has files, and they could be for state.%s or state.%s; set the field instead", only.Name, f.Name)
		default:
			only = f
		}
	}
	if only == nil {
		return nil, errors.New("the message has files, and the flow has neither a messages field nor a file field to take them")
	}
	return only, nil
}

func (p *program) checkVars(overrides map[string]any) (map[string]any, error) {
	vars, err := p.bindVars(overrides)
	if err != nil {
		return nil, err
	}
	checked := make(map[string]any, len(overrides))
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		v, declared := vars[name]
		if !declared {
			return nil, fmt.Errorf("vars has no %q%s", name, spell.Hint(name, slices.Sorted(maps.Keys(vars))))
		}
		checked[name] = v
	}
	return checked, nil
}

func (g *Graph) checkFixed(overrides map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if built, isFixed := g.FixedVars[name]; isFixed && value.JSON(built) != value.JSON(overrides[name]) {
			return fmt.Errorf("vars.%s cannot be changed for one run here: a setting read it when the flow was loaded", name)
		}
	}
	return nil
}

func lastUserMessage(writes []write, conversation string) (*write, int) {
	for i := range slices.Backward(writes) {
		if edits, ok := writes[i].value.([]edit); ok && writes[i].field.Name == conversation {
			for at, e := range slices.Backward(edits) {
				if e.message.Role == value.RoleUser {
					return &writes[i], at
				}
			}
		}
	}
	return nil, 0
}
