module github.com/graphrun/graphrun

go 1.26
