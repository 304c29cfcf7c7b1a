package events

// AssistantPrompted is what an agent that speaks the Agent Client Protocol was told. It then works until it stops, or is stopped.
type AssistantPrompted struct {
	// Session is the program's id for its conversation. With a new one, Text has all that it needs to know.
	Session string `json:"session"`
	// Folder is where the session works.
	Folder string `json:"folder,omitempty"`
	// Program is its name and version, if it tells them.
	Program string `json:"program,omitempty"`
	Text    string `json:"text"`
	// Heard counts the turn's messages that it knows of from now on.
	Heard int `json:"heard,omitzero"`
}

// Type returns baton.assistant.prompted.
func (AssistantPrompted) Type() string { return "baton.assistant.prompted" }

// Context is how many tokens an assistant's context holds, and can hold.
type Context struct {
	Used int `json:"used"`
	Size int `json:"size"`
}
