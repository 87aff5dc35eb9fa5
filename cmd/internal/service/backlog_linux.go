package service

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// ignoreNewConnections has the kernel drop each SYN, while handshakes that have begun go on.
// The client sends its SYN again, and is refused then. If this fails, closing merely has its usual race.
func ignoreNewConnections(listener net.Listener) {
	const flagsOffset, syn, ack = 13, 0x02, 0x10 // in the TCP header
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: flagsOffset},
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: syn | ack},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: syn, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},          // drop
		{Code: unix.BPF_RET | unix.BPF_K, K: ^uint32(0)}, // keep it whole
	}
	if socket, err := listener.(syscall.Conn).SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) {
			_ = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})
		})
	}
}
