package document

import (
	"strings"
	"testing"
)

// In want, "=" stands for the rule below a header.
func TestGridsFindTheirTablesAndHeaders(t *testing.T) {
	for _, c := range []struct{ name, csv, want string }{
		{"no header", "Ann,30\nBob,41", "| = Ann|30 Bob|41"},
		{"no header, and questions", "Can I pay?,Yes\nDo you ship?,No", "| = CanIpay?|Yes Doyouship?|No"},
		{"no header, and codes", "B134,desk\nB135,lamp", "| = B134|desk B135|lamp"},
		{"no header, and categories", "Ann,Sales\nBob,Sales\nCy,Sales", "| = Ann|Sales Bob|Sales Cy|Sales"},
		{"words alone have a header", "key,en\nok,OK\nkey,Key", "key|en = ok|OK key|Key"},
		{"years are names", "Region,2023,2024\nNorth,5,6", "Region|2023|2024 = North|5|6"},
		{"sizes are names", "Cut,36,38,40\nSlim,5,9,7", "Cut|36|38|40 = Slim|5|9|7"},
		{"weights are names", "Zone,10 kg\nEU,5", "Zone|10kg = EU|5"},
		{"a half-empty header", "name,,,price\nDesk,oak,big,420\nLamp,tin,small,35", "name|||price = Desk|oak|big|420 Lamp|tin|small|35"},
		{"a header of one name", ",price\na,1\nb,2", "|price = a|1 b|2"},
		{"half-empty rows", "List\nname,note\na\nb\nc\nd\ne\nf\ng\nh,x", "List name|note = a| b| c| d| e| f| g| h|x"},
		{"a row longer than the header", "a,b\nx,y,z", "a|b| = x|y|z"},
		{"a note of two cells", "By,Ann\nitem,price,stock\na,1,2", "ByAnn item|price|stock = a|1|2"},
		{"two rows of header", ",2023,,2024,\nArea,Q1,Q2,Q1,Q2\nEU,1,5,2,7", "Area|2023Q1|2023Q2|2024Q1|2024Q2 = EU|1|5|2|7"},
		{"empty rows within a table", "name,age\nAnn,30\n\nBob,n/a\nCy,4\n,\nDi,5", "name|age = Ann|30 Bob|n/a Cy|4 Di|5"},
		{"one table below another", "item,price\nTea,2\n\nStaff\nname,team\nAnn,Sales", "item|price = Tea|2 Staff name|team = Ann|Sales"},
		{"one table beside another", "a,b,,x,y\nc,1,,p,q\n,,,r,s", "a|b = c|1 x|y = p|q r|s"},
		{"tables that touch at a corner", "a,b\nc,1\n,,x,y\n,,p,2", "a|b = c|1 x|y = p|2"},
		{"an empty column within a table", "a,b,,x,y\nc,1,,p,q\nd,2,,,", "a|b|x|y = c|1|p|q d|2||"},
	} {
		text, err := Text(t.Context(), inMemory("a.csv", c.csv), nil)
		var got []string
		for _, line := range strings.Fields(strings.ReplaceAll(text, " ", "")) {
			if line = strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"); strings.HasPrefix(line, "---") {
				line = "="
			}
			got = append(got, line)
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.name, strings.Join(got, " "), err, c.want)
		}
	}
}
