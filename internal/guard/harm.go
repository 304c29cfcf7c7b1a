package guard

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// disk matches block devices on Linux, macOS and Windows.
	disk = regexp.MustCompile(`(?i)^(/dev/((s|h|v|xv)d[a-z*?\[\x00]|nvme|mmcblk|r?disk|md|dm-|loop|nbd|rbd|zd|zvol/|dasd|mtd|pmem|` +
		`mapper/|block/|root$|[*\x00])|\\+\.\\+(physicaldrive|[a-z]:))`)
	drive = regexp.MustCompile(`(?i)^[a-z]:\\?$`)
	// destructive matches calls that delete a tree, in the code of an interpreter's one-liner.
	destructive = regexp.MustCompile(`\b(rmtree|remove_tree|rm_rf?|remove_dir|remove_entry)\s*[( ]|\b(rm|rmdir)(Sync)?\s*\(.*recursive`)
	interpreter = regexp.MustCompile(`^(python[\d.]*|perl|ruby|node|nodejs|bun|php)$`)
)

func isDisk(w word) bool { return disk.MatchString(path.Clean(w.text)) }

// harm returns what the program itself would do wrong with args, or "".
func harm(name string, args arguments) string {
	switch {
	case len(args) == 1 && args.has("--help", "--version", "/?"):
		return ""
	case deletes(name, args):
		return deletesTree
	case wipes(name, args):
		return overwritesDisk
	case halts(name, args):
		return stopsHost
	}
	return ""
}

func deletes(name string, args arguments) bool {
	switch name {
	case "rm", "grm", "srm":
		return args.flag("rR"+unknown, "--recursive")
	case "del", "erase", "rd", "rmdir":
		return args.windowsSwitch("s") || args.powerShellFlag("-recurse")
	case "remove-item", "ri":
		return args.powerShellFlag("-recurse")
	case "find", "gfind":
		primaries, _ := splitFind(args)
		return primaries.has("-delete")
	case "git":
		return gitDeletes(args)
	case "rsync":
		return args.any(func(s string) bool { return s == "--del" || strings.HasPrefix(s, "--delete") }) && !args.flag("n", "--dry-run")
	case "robocopy":
		return args.windowsSwitch("mir") || args.windowsSwitch("purge")
	case "rimraf", "deltree":
		return true
	}
	return interpreter.MatchString(name) && args.flag("cepr", "--eval") && args.any(destructive.MatchString)
}

// gitDeletes knows the two subcommands that remove whole folders from the disk.
func gitDeletes(args arguments) bool {
	args = args.afterOptions("-C -c --git-dir --work-tree --namespace")
	if len(args) == 0 || args.flag("n", "--dry-run") {
		return false
	}
	switch args[0].text {
	case "clean":
		return args.flag("d", "")
	case "rm": // without force it removes only what a commit holds
		return args.flag("r", "") && args.flag("f", "--force") && !args.has("--cached")
	}
	return false
}

func wipes(name string, args arguments) bool {
	family, _, _ := strings.Cut(strings.ReplaceAll(name, "_", "."), ".")
	if (family == "mkfs" || family == "newfs") && !strings.HasSuffix(name, ".sh") {
		return true
	}
	switch name {
	case "mke2fs", "mkdosfs", "mkntfs", "mkswap", "diskpart", "blkdiscard", "cfdisk", "pvcreate", "pvremove", "lvremove", "vgremove",
		"format-volume", "clear-disk", "initialize-disk", "remove-partition":
		return true
	case "format": // Windows's takes a drive; a project's ./format does not
		return args.any(drive.MatchString) || args.windowsSwitch("q") || slices.ContainsFunc(args, isDisk)
	case "fdisk", "sfdisk", "gdisk", "sgdisk", "parted":
		return !args.onlyLists()
	case "wipefs":
		return args.flag("ao", "--all") || args.flag("", "--offset")
	case "diskutil":
		return args.any(func(s string) bool {
			return strings.Contains(s, "erase") || strings.HasPrefix(s, "delete") ||
				slices.Contains([]string{"partitiondisk", "zerodisk", "randomdisk", "reformat"}, s)
		})
	case "cryptsetup", "nvme", "zpool", "zfs":
		return args.has("luksformat", "erase", "format", "sanitize", "destroy")
	case "dd", "gdd", "dcfldd":
		return slices.ContainsFunc(args, func(w word) bool {
			target, ok := strings.CutPrefix(w.text, "of=")
			return ok && isDisk(word{text: target})
		})
	case "tee", "shred", "truncate":
		return slices.ContainsFunc(args, isDisk)
	case "cp", "mv", "install", "ddrescue":
		operands := args.operands()
		return len(operands) > 1 && slices.ContainsFunc(operands[1:], isDisk)
	}
	return false
}

func halts(name string, args arguments) bool {
	switch name {
	case "shutdown", "reboot", "poweroff", "halt", "stop-computer", "restart-computer":
		return true
	case "init", "telinit":
		return args.has("0", "1", "6", "s")
	case "kexec":
		return args.flag("ef", "--exec")
	case "systemctl", "loginctl", "launchctl":
		verbs := args.afterOptions("-H -M -t -p --host --machine --type --property --message --when")
		if len(verbs) > 1 && verbs[:1].has("start", "isolate") {
			verbs = verbs[1:].operands()
		}
		return len(verbs) > 0 && slices.Contains(
			[]string{"halt", "poweroff", "reboot", "soft-reboot", "kexec", "shutdown", "suspend", "hibernate", "hybrid-sleep", "rescue", "emergency"},
			strings.TrimSuffix(verbs[0].text, ".target"))
	}
	return false
}
