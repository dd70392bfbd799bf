package toolcall

// HandoffPrefix begins the name of the tool that hands on to a node.
const HandoffPrefix = "transfer_to_"
