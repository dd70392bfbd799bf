package bolt

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
)

// A checksum is a CRC-32 of the names of the buckets on the path to a bucket or key.
//
// A value ends with two bytes of its key's checksum and four of the checksum
// of key and body. A bucket keeps its name's checksum as its sequence number.
// Keys have their own checksum so that a search which finds nothing can verify
// the keys on either side, even if their bodies are damaged.
type checksum uint32

const trailerSize = 6

var (
	errBadKey  = errors.New("a key fails its checksum")
	errBadBody = errors.New("a record fails its checksum")
)

// with uses the IEEE polynomial, because preparing Castagnoli's would slow every start.
func (c checksum) with(data []byte) checksum {
	return checksum(crc32.Update(uint32(c), crc32.IEEETable, data))
}

// seal appends to dst the value that stores body under key.
func (c checksum) seal(dst, key, body []byte) []byte {
	sum := c.with(key)
	dst = binary.LittleEndian.AppendUint16(append(dst, body...), uint16(sum))
	return binary.LittleEndian.AppendUint32(dst, uint32(sum.with(body)))
}

func (c checksum) unseal(key, value []byte) ([]byte, error) {
	end := len(value) - trailerSize
	if end < 0 || uint32(c.with(key).with(value[:end])) != binary.LittleEndian.Uint32(value[end+2:]) {
		return nil, errBadBody
	}
	return value[:end:end], nil
}

func (c checksum) checkKey(e pages.Entry) error {
	sum, end := c.with(e.Key), len(e.Value)-trailerSize
	if e.Value == nil && e.Sequence == uint64(sum) || end >= 0 && uint16(sum) == binary.LittleEndian.Uint16(e.Value[end:]) {
		return nil
	}
	return errBadKey
}
