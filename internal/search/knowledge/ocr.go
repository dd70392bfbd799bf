package knowledge

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/document"
)

const (
	// A model may refuse one picture. After this many failures in a row, of pictures
	// in a file or of files in a build, it is the model that is at fault.
	maxOCRFailures = 3
	// ocrPause is how long searches wait before they try a failed picture again.
	ocrPause = time.Minute
)

// A pictureText is what a model read in a picture. It outlasts its document for a while, in case that
// comes back. So it is encrypted by the picture's hash: without the picture, nobody can read it.
type pictureText struct {
	Sealed   string
	Document string // the digest of the file that holds the picture; "" once that has left
	Path     string // of that file
}

// A textStore keeps pictureTexts. Each is saved as soon as it is paid for, so a killed build loses none.
type textStore interface {
	get(ctx context.Context, key string) (pictureText, error) // or store.ErrNotFound
	put(ctx context.Context, key string, text pictureText) error
}

// A pictureReader reads the pictures of one file, and asks the model only about those that it has not seen.
type pictureReader struct {
	config Config
	texts  textStore
	file   pictureText // without Sealed

	mu       sync.Mutex // the pages of a PDF are read at once
	read     int        // pictures that the model has read
	failures int        // in a row
	failed   error      // the model's last
	broken   error      // the store's
}

// ocr returns nil for a base that has no model.
func (r *pictureReader) ocr() document.OCR {
	if r.config.OCR == nil {
		return nil
	}
	return r.textOf
}

func (r *pictureReader) textOf(ctx context.Context, mediaType string, picture []byte) (string, error) {
	pictureSum := sha256.Sum256(picture)
	sum := sha256.Sum256(append([]byte(r.config.OCRName), pictureSum[:]...))
	key := string(sum[:])
	block, _ := aes.NewCipher(pictureSum[:]) // these fail only for another size of key, or another cipher
	seal, _ := cipher.NewGCMWithRandomNonce(block)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken != nil {
		return "", r.broken
	}
	kept, err := r.texts.get(ctx, key)
	text, unreadable := seal.Open(nil, nil, []byte(kept.Sealed), nil)
	if errors.Is(err, store.ErrNotFound) || err == nil && unreadable != nil {
		var answer string
		if answer, err = r.ask(ctx, mediaType, picture); err != nil {
			return "", err
		}
		text = []byte(answer)
		kept = pictureText{Sealed: string(seal.Seal(nil, nil, text, nil))}
	}
	if err == nil && (kept.Document != r.file.Document || kept.Path != r.file.Path) { // it is new, or has moved
		kept.Document, kept.Path = r.file.Document, r.file.Path
		err = r.texts.put(context.WithoutCancel(ctx), key, kept)
	}
	if err != nil && ctx.Err() == nil {
		r.broken = err
	}
	return string(text), err
}

// ask gives up r.mu while the model works.
func (r *pictureReader) ask(ctx context.Context, mediaType string, picture []byte) (string, error) {
	if r.failures >= maxOCRFailures {
		return "", r.failed
	}
	r.mu.Unlock()
	text, err := r.config.OCR(ctx, mediaType, picture)
	r.mu.Lock()
	if err != nil {
		r.failures, r.failed = r.failures+1, err
		return "", err
	}
	r.failures, r.read = 0, r.read+1
	return text, nil
}
