package natstest

import (
	"net"
	"testing"
)

func TestAReservedAddressIsFreeToListenOnAndIsNotReservedAgain(t *testing.T) {
	address := Reserve(t)
	if claim(t, address) == nil {
		t.Errorf("%s was claimed twice", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
}
