//! The wait states of a chip's flash, behind its caches.

/// A cache that evicts the least recently used line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cache {
    /// Its capacity.
    pub bytes: u32,
    /// The bytes that a miss fetches.
    pub line: u32,
    /// The lines that one address can be in.
    pub ways: u32,
}

/// How a chip reads its flash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flash {
    /// The cache for code.
    pub code: Cache,
    /// The cache for constants, unless they share the one for code.
    pub data: Option<Cache>,
    /// The cycles of a miss.
    pub miss: u32,
    /// Those of a miss on the line after the last miss.
    pub next_miss: u32,
    /// Whether the next line of code is fetched while one runs.
    pub prefetch: bool,
}

struct Lines {
    cache: Cache,
    /// Set by set, the latest first.
    tags: Vec<Option<u32>>,
}

impl Lines {
    fn new(cache: Cache) -> Self {
        Self { cache, tags: vec![None; (cache.bytes / cache.line) as usize] }
    }

    /// Whether the line was there. It is now.
    fn hits(&mut self, line: u32) -> bool {
        let ways = self.cache.ways as usize;
        let first = line as usize * ways % self.tags.len();
        if self.tags[first] == Some(line) {
            return true;
        }
        let set = &mut self.tags[first..first + ways];
        let way = set.iter().position(|&tag| tag == Some(line));
        set[..=way.unwrap_or(ways - 1)].rotate_right(1);
        set[0] = Some(line);
        way.is_some()
    }
}

/// A [`Flash`] in use, whose caches start empty.
pub struct Reader {
    flash: Flash,
    code: Lines,
    data: Option<Lines>,
    /// The lines after the last that missed, and after the last that ran.
    after_miss: Option<u32>,
    after_code: Option<u32>,
}

impl Reader {
    pub fn new(flash: Flash) -> Self {
        let (code, data) = (Lines::new(flash.code), flash.data.map(Lines::new));
        Self { flash, code, data, after_miss: None, after_code: None }
    }

    /// The stall of running the code from `start` to `end`, which otherwise takes `cycles`.
    pub fn fetch(&mut self, start: u32, end: u32, cycles: u32) -> u32 {
        let size = self.flash.code.line;
        let (hidden, mut stall) = (cycles * size / (end - start), 0);
        for line in start / size..end.div_ceil(size) {
            let follows = self.after_code.replace(line + 1) == Some(line);
            stall += match self.code.hits(line) {
                true => 0,
                false if follows && self.flash.prefetch => {
                    (self.flash.miss + 1).saturating_sub(hidden)
                }
                false => self.miss(line),
            };
        }
        stall
    }

    /// The stall of a load.
    pub fn read(&mut self, address: u32, bytes: u32) -> u32 {
        let (size, mut stall) = (self.flash.data.unwrap_or(self.flash.code).line, 0);
        for line in address / size..(address + bytes).div_ceil(size) {
            if !self.data.as_mut().unwrap_or(&mut self.code).hits(line) {
                stall += self.miss(line);
            }
        }
        stall
    }

    fn miss(&mut self, line: u32) -> u32 {
        let follows = self.after_miss.replace(line + 1) == Some(line);
        if follows { self.flash.next_miss } else { self.flash.miss }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOUR_LINES: Cache = Cache { bytes: 64, line: 16, ways: 4 };
    const SHARED: Flash =
        Flash { code: FOUR_LINES, data: None, miss: 5, next_miss: 3, prefetch: false };

    #[test]
    fn a_loop_one_line_too_long_misses_throughout() {
        let second_pass = |end| {
            let mut reader = Reader::new(SHARED);
            [0; 2].map(|_| reader.fetch(0, end, 0))[1]
        };
        assert_eq!([64, 66].map(second_pass), [0, 5 + 4 * 3]);
    }

    #[test]
    fn constants_evict_code_only_from_a_shared_cache() {
        let refetch = |data| {
            let mut reader = Reader::new(Flash { data, ..SHARED });
            reader.fetch(0, 16, 0);
            assert_eq!(reader.read(1024, 64), 5 + 3 * 3);
            reader.fetch(0, 16, 0)
        };
        assert_eq!([None, Some(FOUR_LINES)].map(refetch), [5, 0]);
    }

    #[test]
    fn a_prefetch_hides_the_time_that_a_line_takes_to_run() {
        let stall = |cycles| Reader::new(Flash { prefetch: true, ..SHARED }).fetch(0, 32, cycles);
        assert_eq!([8, 12].map(stall), [5 + 2, 5]);
    }

    #[test]
    fn lines_compete_only_within_their_set() {
        let mut reader = Reader::new(Flash { code: Cache { ways: 1, ..FOUR_LINES }, ..SHARED });
        assert_eq!(
            [0, 32, 0, 64, 32, 0].map(|address| reader.read(address, 4)),
            [5, 5, 0, 5, 0, 5]
        );
    }
}
