//go:build unix

package tool

import (
	"os/exec"
	"syscall"
)

// A group is a process and its descendants.
type group struct{ id int }

// startGroup gives the process a session of its own, and with that a process
// group. Without a terminal, a password prompt fails instead of hanging.
func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

func (g group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) } // fails only if all have already exited

func (group) release() {}
