package document

import (
	"errors"
	"fmt"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/csvfile"
)

func csvBlocks(text string) ([]block, error) {
	rows, err := csvfile.Read(text)
	if quote, ok := errors.AsType[csvfile.QuoteError](err); ok {
		err = lineError{quote.Line, fmt.Errorf("%w, so the rows from here on are left out", quote)}
	}
	return tableBlocks(lists.Map(rows, func(r csvfile.Row) row { return row{cells: r.Cells, place: r.Line} })), err
}
