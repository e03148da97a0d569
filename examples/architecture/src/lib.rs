//! A small program with a boundary to keep.

pub mod domain {
    pub fn total(prices: &[u32]) -> u32 {
        prices.iter().sum()
    }
}

pub mod infra {
    pub fn prices() -> std::io::Result<Vec<u32>> {
        Ok(std::fs::read_to_string("prices.txt")?.lines().filter_map(|line| line.parse().ok()).collect())
    }
}

pub fn checkout() -> std::io::Result<u32> {
    Ok(domain::total(&infra::prices()?))
}
