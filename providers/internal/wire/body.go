package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

const (
	readSize = 32 << 10
	maxEvent = 32 << 20  // room for a generated image
	maxBody  = 128 << 20 // several times the longest reply that a model can write

	// Waking for each chunk of a fast stream costs more than parsing it, so
	// chunks are left to gather in the socket for a frame's time: as long as
	// still gives over 20 frames a second.
	batchEvery = 43 * time.Millisecond
	// batchAfter spares a short reply any delay at all.
	batchAfter = 40 * time.Millisecond
	// A read that waited for less than drainedWait found a backlog, and one
	// that waited for more than sparseWait is on a slow stream.
	drainedWait = 100 * time.Microsecond
	sparseWait  = 8 * time.Millisecond
)

var errTooLong = errors.New("the reply has no end")

// body is a response body that gives up on a silent or endless server, and
// reads a fast stream in batches.
type body struct {
	source   io.ReadCloser
	conn     net.Conn
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	stall    time.Duration

	total  int
	began  time.Time
	gather bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.gather {
		nap(b.conn, batchEvery)
	}
	asked := time.Now()
	n, err := b.source.Read(p)
	now := time.Now()
	if b.total == 0 {
		b.began = now
	}
	b.total += n
	b.gather = err == nil && shouldGather(now.Sub(b.began), now.Sub(asked), n)
	switch {
	case b.total > maxBody:
		return 0, errTooLong
	case err == nil:
		b.watchdog.Reset(b.stall)
	case b.ctx.Err() != nil:
		err = context.Cause(b.ctx)
	}
	return n, err
}

// shouldGather reports whether a read of n bytes, which waited so long on a
// stream of this age, has caught up with small chunks that come quickly.
func shouldGather(age, waited time.Duration, n int) bool {
	return age > batchAfter && waited > drainedWait && waited < sparseWait && n < 2048
}

func (b *body) Close() error {
	defer b.release()
	return b.source.Close()
}

func (b *body) release() {
	b.watchdog.Stop()
	b.cancel(nil)
}
