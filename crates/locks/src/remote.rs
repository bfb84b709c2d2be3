use std::path::Path;

/// Whether `path` is on a file system that other hosts can lock and change.
#[cfg(target_os = "linux")]
pub fn is_remote(path: &Path) -> bool {
    const MAGIC_NUMBERS: [u32; 12] = [
        0x6573_5546, // FUSE: MooseFS, GlusterFS, sshfs, virtiofs and others
        0x0000_6969, // NFS
        0x0000_517B, // SMB
        0xFF53_4D42, // CIFS
        0xFE53_4D42, // SMB2
        0x0102_1997, // 9P
        0x00C3_6400, // Ceph
        0x0BD0_0BD0, // Lustre
        0x0116_1970, // GFS2
        0x7461_636F, // OCFS2
        0x4750_4653, // GPFS
        0x6B41_4653, // AFS
    ];
    rustix::fs::statfs(path).is_ok_and(|found| MAGIC_NUMBERS.contains(&(found.f_type as u32)))
}

/// Whether `path` is on a file system that other hosts can lock and change.
#[cfg(not(target_os = "linux"))]
pub fn is_remote(path: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(path).is_ok_and(|found| found.f_flags & MNT_LOCAL == 0)
}
