// Package nskey writes a namespace as one key. Keys sort as their segments do,
// and a namespace's key begins the key of everything beneath it.
package nskey

import "strings"

// A segment ends with NUL 1, and its own NULs become NUL 2. NUL 0 is then free
// to mark the end of the namespace, and sorts before every further segment.
const (
	segmentEnd = "\x00\x01"
	escapedNUL = "\x00\x02"
	end        = "\x00\x00"
)

// Prefix returns what the keys of segments and of all beneath it begin with.
func Prefix(segments []string) string {
	var key strings.Builder
	for _, segment := range segments {
		key.WriteString(strings.ReplaceAll(segment, "\x00", escapedNUL))
		key.WriteString(segmentEnd)
	}
	return key.String()
}

// Key returns the key of exactly segments. It begins no other namespace's key.
func Key(segments []string) string { return Prefix(segments) + end }

// Next returns the first possible key that follows segments' own, however it is extended.
func Next(segments []string) string { return Prefix(segments) + segmentEnd }

// Start returns the first possible key beneath prefix that follows the namespace after, which may be nil.
func Start(prefix, after []string) string {
	if after == nil {
		return Prefix(prefix)
	}
	return Next(after)
}

// End returns the first key after all that begin with a Prefix or a Key. For the empty prefix it is "".
func End(prefix string) string {
	if prefix == "" {
		return ""
	}
	last := len(prefix) - 1
	return prefix[:last] + string([]byte{prefix[last] + 1}) // the last byte is 0 or 1, so it cannot overflow
}

// Parse returns the namespace whose Key begins key, or nil if there is none.
func Parse(key string) []string {
	path, _, found := strings.Cut(key, end)
	path, ended := strings.CutSuffix(path, segmentEnd)
	if !found || !ended {
		return nil
	}
	segments := strings.Split(path, segmentEnd)
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(segment, escapedNUL, "\x00")
	}
	return segments
}
