# Echo stands in for a model until .env has PROVIDER=openai and an OPENAI_API_KEY.
team: notes
workspace: per_run
providers:
  default:
    type: ${PROVIDER:-echo}
agents:
  - name: writer
    role: Write what the task asks for, in files.
    tools: [list_files, read_file, write_file, edit_file]
  - name: reviewer
    role: Read the files. Accept them, or send them back with what to change.
    tools: [list_files, read_file]
    handoffs: [writer]
