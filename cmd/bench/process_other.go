//go:build !linux

package main

import (
	"errors"
	"syscall"
	"time"
)

var errNeedsLinux = errors.New("the benchmark needs Linux, to read the CPU time and memory of a running process")

func cpuTime(int) (time.Duration, error)     { return 0, errNeedsLinux }
func peakResident(int) (int64, error)        { return 0, errNeedsLinux }
func endingWithParent() *syscall.SysProcAttr { return nil }
