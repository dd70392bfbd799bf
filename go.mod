module github.com/graphrun/graphrun

go 1.26.0

require (
	github.com/tidwall/btree v1.8.2
	golang.org/x/sys v0.51.0
)
