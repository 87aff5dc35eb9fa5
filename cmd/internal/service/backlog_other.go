//go:build !linux

package service

import "net"

// ignoreNewConnections needs a socket filter, which only Linux has.
func ignoreNewConnections(net.Listener) {}
