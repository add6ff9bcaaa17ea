package environment

import (
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/state"
)

// machineVariable lets several machines count as one, such as CI runners that are made anew for each job.
const machineVariable = "SEATRIAL_MACHINE"

// nameMachine gives an environment on a preexisting cluster the name under which it records its install.
func (e *Environment) nameMachine() (err error) {
	if !e.traits.Preexisting || e.state.Machine != "" {
		return nil
	}
	if name := os.Getenv(machineVariable); name != "" && !e.isThrowaway() {
		e.state.Machine = state.ID(name)
		return nil
	}
	e.state.Machine, err = e.manager.Home.MachineID()
	return err
}

func (e *Environment) installID() install.ID {
	id := install.ID{Project: e.InstallOwner(), Machine: e.state.Machine}
	if e.traits.Preexisting && e.isThrowaway() {
		id.Run = filepath.Base(e.dir)
	}
	return id
}

// sharing returns nil for a cluster that is the environment's own.
func (e *Environment) sharing() *install.Sharing {
	if !e.traits.Preexisting {
		return nil
	}
	command := e.installID()
	// An ID that could not be saved still serves this command, so `down` works on a full disk.
	command.Machine, _ = e.manager.Home.MachineID()
	host, _ := os.Hostname()
	return &install.Sharing{
		Command: command,
		Host:    host,
		HasEnded: func(other install.ID) bool {
			if other.Machine != command.Machine {
				return false
			}
			if other.Run == "" {
				// The folder's lock keeps its commands apart, so no other is running.
				return e.lock != nil
			}
			// Open has removed the folders of killed runs.
			return !e.manager.Home.HasThrowaway(other.Run)
		},
		// A run that uninstalls at its end must leave what was there before.
		Migrate: !e.uninstallOnClose,
	}
}
