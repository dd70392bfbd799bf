package pdfium

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"unicode/utf16"

	binding "github.com/klippa-app/go-pdfium"
	backend "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

// maxMemory bounds an instance of PDFium, which holds a copy of the file.
const maxMemory = 768 << 20

const (
	maxInstances = 4
	wasmPage     = 64 << 10
	scratchBytes = 64
)

// errCrashed means that PDFium gave up, which it does when its memory is full. The Document is then of no more use.
var errCrashed = fmt.Errorf("damaged, or needs more than the limit of %d MiB of memory", maxMemory>>20)

var (
	slots    = make(chan struct{}, maxInstances)
	compiled = make(chan struct{}) // closed once pool or poolErr is set
	compile  sync.Once
	pool     binding.Pool
	poolErr  error
)

// newPool compiles PDFium, which takes seconds unless the cache has it. The runtime is wazy, a fork of wazero,
// because wazero runs PDFium eight times slower once its calls can be interrupted.
func newPool() (binding.Pool, error) {
	defer limitGarbage()()
	config := wazy.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPage).WithDebugInfoEnabled(false)
	start := func(config wazy.RuntimeConfig) (binding.Pool, error) {
		return backend.Init(backend.Config{
			Context:  withMappedMemory(context.Background()),
			MaxTotal: maxInstances, RuntimeConfig: config,
			FSConfig: wazy.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard, // the default mounts every file
		})
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return start(config)
	}
	dir = filepath.Join(dir, "graphrun", "pdfium")
	if cache, err := wazy.NewCompilationCacheWithDir(dir); err == nil {
		if p, err := start(config.WithCompilationCache(cache)); err == nil {
			return p, nil
		}
		_ = os.RemoveAll(dir) // a damaged entry would otherwise slow every later start
	}
	return start(config)
}

// limitGarbage makes Go collect sooner until restore is called. The compiler's garbage would double its peak of memory,
// and that of the work which follows.
func limitGarbage() (restore func()) {
	const compilerBytes = 320 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	usual := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(usual, int64(2*before.HeapInuse)+compilerBytes))
	return func() {
		debug.SetMemoryLimit(usual)
		if runtime.ReadMemStats(&after); after.HeapInuse > before.HeapInuse+compilerBytes/4 { // so it was not in the cache
			runtime.GC() // the compiler's pools outlast one collection
			debug.FreeOSMemory()
		}
	}
}

// An instance calls PDFium's C functions without go-pdfium's wrappers, which allocate and lock for each character.
// After a call fails, err is set and every later call returns 0.
type instance struct {
	ctx       context.Context
	worker    binding.Pdfium
	lookUp    reflect.Value
	functions map[string]function
	memory    api.Memory
	stack     [10]uint64
	scratch   uint64 // where functions write their small results
	err       error
}

type function interface {
	CallWithStack(ctx context.Context, stack []uint64) error
}

// newInstance waits for a free slot. No instance is used for a second file, so a bad one leaves nothing behind.
func newInstance(ctx context.Context) (*instance, error) {
	compile.Do(func() {
		go func() {
			pool, poolErr = newPool()
			close(compiled)
		}()
	})
	select {
	case <-compiled:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if poolErr != nil {
		return nil, fmt.Errorf("cannot start PDFium: %w", poolErr)
	}
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	worker, err := pool.GetInstanceWithContext(context.WithoutCancel(ctx))
	if err != nil {
		<-slots
		return nil, fmt.Errorf("cannot start PDFium: %w", err)
	}
	// The field and methods are exported, but their types are internal to go-pdfium.
	module := reflect.ValueOf(worker.GetImplementation()).Elem().FieldByName("Module")
	in := &instance{
		ctx: ctx, worker: worker, functions: map[string]function{}, lookUp: module.MethodByName("ExportedFunction"),
		memory: module.MethodByName("Memory").Call(nil)[0].Interface().(api.Memory),
	}
	in.scratch = in.allocate(scratchBytes)
	return in, nil
}

// Close frees the instance for another file.
func (in *instance) Close() {
	_ = in.worker.Close() // it fails only if it is closed already
	<-slots
}

func (in *instance) function(name string) function {
	f, ok := in.functions[name]
	if !ok {
		f = in.lookUp.Call([]reflect.Value{reflect.ValueOf(name)})[0].Interface().(function)
		in.functions[name] = f
	}
	return f
}

func (in *instance) run(f function, args ...uint64) uint64 {
	if in.err != nil {
		return 0
	}
	copy(in.stack[:], args)
	if err := f.CallWithStack(in.ctx, in.stack[:]); err != nil {
		if in.err = context.Cause(in.ctx); in.err == nil {
			in.err = errCrashed
		}
		return 0
	}
	return uint64(uint32(in.stack[0]))
}

// call returns a pointer, a boolean or another result of 32 bits.
func (in *instance) call(name string, args ...uint64) uint64 {
	return in.run(in.function(name), args...)
}

// count is call for a function that returns a number of things, or -1.
func (in *instance) count(name string, args ...uint64) uint64 {
	return uint64(max(int32(in.call(name, args...)), 0))
}

func (in *instance) allocate(size uint64) uint64 {
	address := in.call("calloc", size, 1)
	if address == 0 && in.err == nil {
		in.err = errCrashed
	}
	return address
}

// bytes is a view of PDFium's memory, which the next call may change.
func (in *instance) bytes(address, size uint64) []byte {
	view, ok := in.memory.Read(uint32(address), uint32(size))
	if !ok {
		in.err = cmp.Or(in.err, errCrashed)
		return make([]byte, min(size, scratchBytes))
	}
	return view
}

// floats returns the C floats that the last call wrote to scratch.
func (in *instance) floats() (values [6]float64) {
	view := in.bytes(in.scratch, 24)
	for i := range values {
		values[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(view[4*i:])))
	}
	return values
}

// rect returns the FS_RECTF that the last call wrote to scratch.
func (in *instance) rect() Rect {
	v := in.floats()
	return Rect{min(v[0], v[2]), min(v[1], v[3]), max(v[0], v[2]), max(v[1], v[3])}
}

// text calls a function that takes a buffer and its size after args, and ends what it writes with a zero byte.
func (in *instance) text(name string, args ...uint64) string {
	size := in.call(name, append(args, 0, 0)...)
	if size == 0 {
		return ""
	}
	buffer := in.allocate(size)
	defer in.call("free", buffer)
	in.call(name, append(args, buffer, size)...)
	return string(in.bytes(buffer, size-1))
}

// wideText is text for a function that writes UTF-16.
func (in *instance) wideText(name string, args ...uint64) string {
	raw := in.text(name, args...)
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = uint16(raw[2*i]) | uint16(raw[2*i+1])<<8
	}
	return string(utf16.Decode(units))
}
