package diag

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf16"
)

// fileFingerprints returns those of a file's lines, or none if it cannot be read a second time.
func fileFingerprints(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return lineFingerprints(string(data))
}

// lineFingerprints gives each line a hash of the 100 characters that begin there, not counting blanks, and
// numbers the lines with the same hash. GitHub's upload action warns of any value other than this one.
func lineFingerprints(text string) (lines []string) {
	const window, base, endOfFile = 100, 37, 0xffff
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", " ", "", "\t", "").Replace(text)
	units := append(utf16.Encode([]rune(text)), endOfFile)
	padded := slices.Concat(units, make([]uint16, window))
	seen := map[uint64]int{}
	for i := range units {
		if i > 0 && units[i-1] != '\n' {
			continue
		}
		var hash uint64
		for _, unit := range padded[i : i+window] {
			hash = hash*base + uint64(unit)
		}
		seen[hash]++
		lines = append(lines, fmt.Sprintf("%x:%d", hash, seen[hash]))
	}
	return lines
}
