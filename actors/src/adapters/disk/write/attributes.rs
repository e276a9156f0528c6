//! Carries a file's extended attributes over to the file that replaces it. On Linux its access control list is one.

use std::fs::File;
use std::io;

use rustix::fs::{XattrFlags, fgetxattr, fgetxattr_query, flistxattr, flistxattr_query, fremovexattr, fsetxattr};
use rustix::io::Errno;

use crate::adapters::disk::Disk;

const ACCESS_LIST: &[u8] = b"system.posix_acl_access";
/// These vouch for the old content, and the kernel would drop or renew them on a write in place too.
const OF_THE_CONTENT: &[&[u8]] = &[b"security.capability", b"security.ima", b"security.evm"];

impl Disk {
    /// Fails if one of the user's own attributes or an access list cannot be kept. Others, such as security labels,
    /// are the system's to grant.
    pub(crate) fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
        let list = match read(flistxattr_query(old), |buffer| flistxattr(old, buffer)) {
            Err(Errno::NOTSUP | Errno::NOSYS) => return Ok(()),
            list => list?,
        };
        let mut names: Vec<_> = list.split(|byte| *byte == 0).filter(|name| !name.is_empty()).collect();
        if !names.contains(&ACCESS_LIST) {
            // The new file may have inherited a list from its directory. Mostly there is none to remove.
            fremovexattr(new, ACCESS_LIST).ok();
        }
        names.retain(|name| !OF_THE_CONTENT.contains(name));
        // An access list may take away the right to set the others.
        names.sort_by_key(|name| name.starts_with(b"system."));
        for name in names {
            let value = read(fgetxattr_query(old, name), |buffer| fgetxattr(old, name, buffer));
            let copied = value.and_then(|value| fsetxattr(new, name, &value, XattrFlags::empty()));
            if name.starts_with(b"user.") || name.starts_with(b"system.") {
                copied?;
            }
        }
        Ok(())
    }
}

fn read(size: Result<usize, Errno>, fill: impl Fn(&mut [u8]) -> Result<usize, Errno>) -> Result<Vec<u8>, Errno> {
    let mut bytes = vec![0; size?];
    let length = fill(&mut bytes)?;
    bytes.truncate(length);
    Ok(bytes)
}
