package wire

import (
	"crypto/tls"
	"net"
	"syscall"
	"time"
)

// nap sleeps while data gathers on conn. The runtime's poller would still wake
// for every packet, so the socket is told to keep quiet meanwhile.
func nap(conn net.Conn, d time.Duration) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	wakeAt(conn, readSize)
	time.Sleep(d)
	wakeAt(conn, 1)
}

// wakeAt sets how many bytes make conn readable. A failure costs only CPU.
func wakeAt(conn net.Conn, bytes int) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) })
		}
	}
}
