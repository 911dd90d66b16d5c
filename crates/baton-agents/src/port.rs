//! Free TCP ports for steps.

use std::io;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};

/// A TCP port that no other step is given while this value lives, in this process or another.
///
/// The claim is the UDP port of the same number. That leaves the TCP port free for the app, and the
/// kernel drops the claim however its holder ends.
#[derive(Debug)]
pub struct Port {
    number: u16,
    _claim: UdpSocket,
}

impl Port {
    /// Any free port.
    pub fn free() -> io::Result<Self> {
        // Rejected ports stay bound, so that the kernel does not offer them again.
        let mut passed_over = Vec::new();
        loop {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            match Self::claim(listener.local_addr()?.port())? {
                Some(port) => return Ok(port),
                None => passed_over.push(listener),
            }
        }
    }

    /// A fixed port, or `None` while another step has it.
    pub fn claim(number: u16) -> io::Result<Option<Self>> {
        match UdpSocket::bind((Ipv4Addr::LOCALHOST, number)) {
            Ok(claim) => Ok(Some(Self { number, _claim: claim })),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn number(&self) -> u16 {
        self.number
    }
}
