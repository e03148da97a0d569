use std::io::Write;
use std::net::TcpStream;
use std::sync::{Mutex, mpsc};

use rusqlite::Connection;

use crate::domain::{Receipt, ports};

pub struct Sqlite(Mutex<Connection>);

impl Sqlite {
    pub fn open(path: &str) -> rusqlite::Result<Sqlite> {
        Ok(Sqlite(Mutex::new(Connection::open(path)?)))
    }
}

impl ports::Orders for Sqlite {
    fn total(&self, id: i64) -> Result<i64, String> {
        let db = self.0.lock().unwrap();
        db.query_row("SELECT total FROM orders WHERE id = ?", [id], |row| row.get(0)).map_err(|error| error.to_string())
    }

    fn mark_paid(&self, id: i64) -> Result<(), String> {
        let db = self.0.lock().unwrap();
        db.execute("UPDATE orders SET paid = 1 WHERE id = ?", [id]).map(drop).map_err(|error| error.to_string())
    }
}

pub fn send_receipts(queue: mpsc::Receiver<Receipt>) {
    for Receipt(id) in queue {
        if let Ok(mut mail) = TcpStream::connect("mail.example.com:25") {
            writeln!(mail, "order {id} is paid").ok();
        }
    }
}
