package team

// Kind says what does an agent's work.
type Kind string

// The kinds of agent.
const (
	ModelAgent    Kind = "model"
	ProgramAgent  Kind = "program"
	ACPAgent      Kind = "acp"
	FunctionAgent Kind = "function"
	ExternalAgent Kind = "external"
)

// Kind returns what does the agent's work.
func (a Agent) Kind() Kind {
	if declared := a.declaredKinds(); len(declared) > 0 {
		return declared[0]
	}
	return ModelAgent
}

// declaredKinds returns the kinds that the agent's fields ask for. More than one is a fault.
func (a Agent) declaredKinds() []Kind {
	var kinds []Kind
	if len(a.Command) > 0 {
		kinds = append(kinds, ProgramAgent)
	}
	if len(a.ACP) > 0 {
		kinds = append(kinds, ACPAgent)
	}
	if a.Func != nil {
		kinds = append(kinds, FunctionAgent)
	}
	if a.External {
		kinds = append(kinds, ExternalAgent)
	}
	return kinds
}
