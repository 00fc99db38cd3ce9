//go:build !linux

package wire

import (
	"net"
	"time"
)

// nap sleeps while data gathers on a connection.
func nap(_ net.Conn, d time.Duration) { time.Sleep(d) }
