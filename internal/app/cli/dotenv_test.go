package cli

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func dotenvOf(t *testing.T, text string) (map[string]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return readDotenv(path)
}

func TestDotenvExpandsItsOwnVariablesAndTheEnvironments(t *testing.T) {
	const awkward = "it's \"$5\" #1\n\\"
	t.Setenv("OUTER", awkward)
	t.Setenv("OWN", "outer")
	got, err := dotenvOf(t, "export OWN = inner\r\nA=$OWN/${OUTER}\nB=\"two\nlines $OUTER\" # note\nC='$UNSET_1'\nD=")
	want := map[string]string{"OWN": "inner", "A": "inner/" + awkward, "B": "two\nlines " + awkward, "C": "$UNSET_1", "D": ""}
	if !maps.Equal(got, want) || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestDotenvErrorsNameTheLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\nsk-secret\nB=2\n":              ":2: expected NAME=VALUE",
		"A=\"one\ntwo\"\n\n# note\nsecret":   ":5: expected NAME=VALUE",
		"A=$HOME\nexport B-C=secret\nB-C=2":  ":2: expected NAME=VALUE",
		"A='secret'\nB='secret\nC=3\n":       ":2: expected NAME=VALUE",
		"A=1\nB=“secret”\n":                  ":2: expected NAME=VALUE",
		"A=1\n=secret\n":                     ":2: expected NAME=VALUE",
		"A=1\nB=secret$UNSET_1\n":            ":2: the value of B has a $",
		"A=1\nUNSET_1=$UNSET_1\n":            ":2: the value of UNSET_1 has a $",
		"A=1\nB=${PATH:-secret}\nC=${PATH}0": ":2: the value of B has a $",
	} {
		if _, err := dotenvOf(t, text); err == nil || !strings.Contains(err.Error(), ".env"+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
}
