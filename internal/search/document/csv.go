package document

import (
	"errors"
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/csvfile"
)

func csvBlocks(text string) ([]block, error) {
	rows, err := csvfile.Read(text)
	if quote, ok := errors.AsType[csvfile.QuoteError](err); ok {
		err = lineError{quote.Line, fmt.Errorf("%w, so the rows from here on are left out", quote)}
	}
	next := 1
	return gridBlocks(lists.Map(rows, func(r csvfile.Row) row {
		afterGap := r.Line > next
		next = r.Line + 1 + strings.Count(strings.Join(r.Cells, ""), "\n")
		return row{cells: r.Cells, place: r.Line, afterGap: afterGap}
	})), err
}
