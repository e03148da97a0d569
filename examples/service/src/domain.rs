use std::sync::{Arc, mpsc};

pub mod ports {
    pub trait Orders: Send + Sync {
        fn total(&self, id: i64) -> Result<i64, String>;
        fn mark_paid(&self, id: i64) -> Result<(), String>;
    }
}

pub struct Receipt(pub i64);

#[derive(Clone)]
pub struct Shop {
    pub orders: Arc<dyn ports::Orders>,
    pub receipts: mpsc::Sender<Receipt>,
}

impl Shop {
    pub fn total(&self, id: i64) -> Result<i64, String> {
        self.orders.total(id)
    }

    pub fn pay(&self, id: i64) -> Result<(), String> {
        self.orders.mark_paid(id)?;
        self.receipts.send(Receipt(id)).map_err(|error| error.to_string())
    }
}
