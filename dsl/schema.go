package dsl

import (
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/nodes"
)

// Schema returns the JSON Schema of a flow whose nodes are of the given types.
func Schema(specs []nodes.Spec) []byte { return grammar.FlowSchema(specs) }
