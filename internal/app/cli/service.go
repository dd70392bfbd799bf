package cli

import "github.com/graphrun/graphrun/internal/service"

// service returns the process's one service, which is opened when it is first needed.
func (a *app) service() *service.Service {
	if a.opened == nil {
		a.opened = service.Open(a.config)
		a.closers = append(a.closers, a.opened)
	}
	return a.opened
}

// client acts for the user whom --user or GRAPHRUN_USER names, and else for the operator.
func (a *app) client() service.Client { return a.clientFor(a.user) }

func (a *app) clientFor(user string) service.Client {
	if user == "" {
		return a.operator().Client
	}
	return a.service().User(user)
}

// operator is for the commands that concern the whole database, or many users.
func (a *app) operator() service.Operator { return a.service().Operator() }

func (a *app) threads() service.Threads { return a.client().Threads }
