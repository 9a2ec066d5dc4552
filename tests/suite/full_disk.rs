//! Making room on a file system that has no free byte: a small tmpfs, in a mount namespace of its own.

use fastrand::Rng;

use crate::stores::text;
use crate::support::Sandbox;

/// `freeing COMMAND…` fills the disk, runs the command, and prints how many bytes are free afterwards.
const SCRIPT: &str = r#"
set -eu
mount -t tmpfs -o size=16m tmpfs disk
semlm() { "$0" "$@" --quiet >&2; }
free() { echo $(($(stat -f -c '%a * %S' disk))); }
freeing() {
  ! cat /dev/zero >>disk/filler 2>/dev/null
  [ "$(free)" = 0 ]
  semlm "$@"
  free
  semlm verify disk/s
}
semlm ingest disk/s kept.seq large.seq small.seq
semlm train disk/s dropped --order 1
semlm train disk/s m --order 1
semlm ingest disk/s late.seq --train m
freeing drop disk/s dropped
freeing compact disk/s
freeing remove disk/s late.seq
freeing drop disk/s m
freeing remove disk/s small.seq
freeing compact disk/s
freeing remove disk/s large.seq
cp -r disk/s s
"#;

#[test]
fn drop_remove_and_compact_make_room_on_a_full_disk() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    for (name, lines) in [("kept.seq", 5000), ("large.seq", 60_000), ("small.seq", 8000), ("late.seq", 10)] {
        sandbox.write(name, text(&mut rng, lines));
    }
    std::fs::create_dir(sandbox.path("disk")).unwrap();
    let printed = sandbox.run_with_own_mounts(SCRIPT);
    let freed = Vec::from_iter(printed.lines().map(|line| line.parse::<u64>().unwrap()));
    let [dropped, _, _, _, _, compacted, removed] = freed[..] else { panic!("{printed}") };
    // Compressed, a line takes over 10 bytes. The small document is too small a share for `remove` to compact.
    assert!(dropped > 0 && compacted > 8000 * 10 && removed > 60_000 * 10, "{freed:?}");
    sandbox.assert_holds("s", &sandbox.read("kept.seq"));
}
