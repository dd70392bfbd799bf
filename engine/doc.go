// Package engine runs graphs and keeps their threads.
//
// A [Runner] advances a [Graph] in steps. In each, the active nodes run at once
// on the same state, their writes are reduced in the graph's order, and the
// edges pick the next nodes. Every step leaves a [Checkpoint] that holds what
// changed. Whatever a node does outside the process goes through [Task.Do] and
// is journalled, so a step that was cut short can run again without repeating
// a call. [Threads] reads and maintains what runs have stored, and needs no graph.
//
// A few exported names serve only graphrun's own packages. The file api.txt lists
// those that programs can rely on.
package engine
