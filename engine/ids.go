package engine

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/graphrun/graphrun/internal/storage/wire"
)

// idDigits are in byte order, and leave out letters that look like digits.
const idDigits = "0123456789abcdefghjkmnpqrstvwxyz"

const checkpointIDSize = 11

// newCheckpointID returns the time in microseconds, in base 32. It sorts after
// latest even if the clock was set back.
func newCheckpointID(latest string, now time.Time) string {
	const latestTime = 1 << 54 // leaves room to count on
	n := max(min(now.UnixMicro(), latestTime), checkpointTime(latest).UnixMicro()+1)
	var id [checkpointIDSize]byte
	for i := len(id) - 1; i >= 0; i-- {
		id[i] = idDigits[n&31]
		n >>= 5
	}
	return string(id[:])
}

func checkpointTime(id string) time.Time {
	var micros int64
	for i := range len(id) {
		micros = micros<<5 | int64(strings.IndexByte(idDigits, id[i]))
	}
	return time.UnixMicro(micros).UTC()
}

// NewThreadID returns an id like those of the threads that [Runner.Start] makes.
func NewThreadID() string { return strings.ToLower(rand.Text()[:12]) }

// newOrderedID returns an id that sorts by time, so that its record is appended.
func newOrderedID() string { return uuid.Must(uuid.NewV7()).String() }

// newRunID uses the request's key if it can, so that a caller who names a run
// before it begins, as a server does, knows it by the same id afterwards.
func (inv *invocation) newRunID() string {
	if key, err := uuid.Parse(inv.options.Key); err == nil && key.Version() == 7 {
		return inv.options.Key
	}
	return newOrderedID()
}

// digest returns 16 bytes that identify parts.
func digest(parts ...string) string {
	w := make(wire.Writer, 0, 256)
	w.Texts(parts)
	sum := sha256.Sum256(w)
	return string(sum[:16])
}

func hexDigest(parts ...string) string { return hex.EncodeToString([]byte(digest(parts...))) }
