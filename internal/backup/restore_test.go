package backup

import (
	"fmt"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

func TestATakenNameIsKnownAtEachStageOfARestore(t *testing.T) {
	atTheStart := server.NewJSStreamNameExistRestoreFailedError()
	for said, want := range map[*server.ApiError]bool{
		atTheStart: true,
		server.NewJSStreamRestoreError(fmt.Errorf("error adding stream: %w", atTheStart)): true,
		server.NewJSStreamRestoreError(server.NewJSStreamNameExistError()):                true,
		server.NewJSStreamRestoreError(server.NewJSStorageResourcesExceededError()):       false,
	} {
		err := &jetstream.APIError{Code: said.Code, ErrorCode: jetstream.ErrorCode(said.ErrCode), Description: said.Description}
		if nameTaken(err) != want {
			t.Errorf("%v: want %v", err, want)
		}
	}
}
